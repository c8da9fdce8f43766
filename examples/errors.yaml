time: time
window: 1m
group_by: path
output: minute=window.start, errors=count_if(status >= 500), hits=count()
having: errors > 1
