flow: order-summary
description: Send the CRM a summary of each customer's paid orders

source:
  connector: shop
  event: order.created
  aggregate:
    where: source.status == "paid"
    group_by: [source.customer_id]
    window: 5m
    count: 100
    output:
      customer_id: group.key
      order_count: count()
      total_amount: sum(source.total)
      order_ids: collect_field(source.id)

target:
  connector: crm
  endpoint: /summaries
  method: POST

mapping:
  customer: source.customer_id | uppercase
  total: source.total_amount | decimal(2)
  average: source.total_amount / source.order_count | decimal(2)
  note: "{{source.order_count}} paid: {{source.order_ids | join(', ')}}"

on_error:
  retry: 3x exponential(30s)
  then: dead-letter
