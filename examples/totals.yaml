where: matches(time, "^\d{4}-05")
group_by: customer
output: count(), sum(total), last(id)
