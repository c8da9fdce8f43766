where: status >= 500
output: errors=count()
