time: time
window: 2m
slide: 1m
where: status >= 500
having: count >= 2
map:
  text: "{{count}} server errors in the two minutes to {{window_end}}"
