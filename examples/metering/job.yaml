# What each customer of one time zone owes for each meter and month. ./bill runs it for every zone.
lookup:
  - customers[name]=customers.ndjson
  - prices[meter]=prices.ndjson

# Senders retry for up to three days.
dedupe: id
dedupe_for: 7d

where: customers[customer].zone == env("ZONE")
time: at
window: 1mo
lateness: 3d
group_by: customer, meter
output:
  month: strftime(window.start, "%Y-%m")
  customer: customer
  meter: meter
  used: sum(quantity)
  due: >-
    round(least(sum(quantity), prices[meter].tier) * prices[meter].price
    + greatest(sum(quantity) - prices[meter].tier, 0) * prices[meter].price_above, 2)
