# Draws lines of "workload, aggr's seconds, DuckDB's seconds", separated by tabs, as an SVG bar chart.

function text(x, y, anchor, content) {
    printf "<text x=\"%d\" y=\"%d\" text-anchor=\"%s\">%s</text>\n", x, y, anchor, content
}

function box(x, y, width, colour) {
    printf "<rect x=\"%d\" y=\"%d\" width=\"%.1f\" height=\"%d\" fill=\"%s\"/>\n", x, y, width, BAR - 2, colour
}

function bar(y, seconds, colour, remark,    width) {
    width = seconds / longest * LONGEST_BAR
    box(LEFT, y, width, colour)
    text(LEFT + width + 6, y + 12, "start", sprintf("%.3f s%s", seconds, remark))
}

BEGIN {
    FS = "\t"
    WIDTH = 820; LEFT = 310; LONGEST_BAR = 380; TOP = 44; BAR = 17; ROW = 46
    AGGR = "#1769aa"; DUCKDB = "#b8bec6"
}

{
    workload[NR] = $1; aggr[NR] = $2; duckdb[NR] = $3
    if ($2 > longest) longest = $2
    if ($3 > longest) longest = $3
}

END {
    printf "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%d\"", WIDTH, TOP + NR * ROW
    print " font-family=\"sans-serif\" font-size=\"13\" fill=\"#1f2328\">"
    print "<title>Wall time of aggr and DuckDB</title>"
    print "<rect width=\"100%\" height=\"100%\" fill=\"#ffffff\"/>"
    text(LEFT - 10, 24, "end", "Wall time; shorter is better")
    box(LEFT, 12, BAR, AGGR)
    text(LEFT + BAR + 6, 24, "start", "aggr")
    box(LEFT + 80, 12, BAR, DUCKDB)
    text(LEFT + 80 + BAR + 6, 24, "start", "DuckDB")
    for (i = 1; i <= NR; i++) {
        y = TOP + (i - 1) * ROW
        text(LEFT - 10, y + BAR + 4, "end", workload[i])
        bar(y, aggr[i], AGGR, sprintf(" (%.1f&#215;)", duckdb[i] / aggr[i]))
        bar(y + BAR, duckdb[i], DUCKDB, "")
    }
    print "</svg>"
}
