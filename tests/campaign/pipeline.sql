-- expected.py computes the same in Python. inputs.py says why no row can be late.

CREATE OR REFRESH STREAMING TABLE passed AS
SELECT id, customer, product, quantity, placed_at, uuid() AS token FROM STREAM topics.orders;

CREATE OR REFRESH STREAMING TABLE windows AS
SELECT unix_millis(window.start) AS start_ms, product % 4 AS shelf,
  count(*) AS orders, sum(quantity) AS quantity, sum(id) AS id_sum
FROM STREAM passed WATERMARK placed_at DELAY OF INTERVAL ${order.delay.seconds} SECONDS
GROUP BY window(placed_at, '${window.seconds} seconds'), product % 4;

CREATE OR REFRESH STREAMING TABLE paid AS
SELECT o.id AS order_id, o.customer, p.id AS payment_id, p.cents
FROM STREAM passed WATERMARK placed_at DELAY OF INTERVAL ${order.delay.seconds} SECONDS o
LEFT JOIN STREAM topics.payments
  WATERMARK paid_at DELAY OF INTERVAL ${payment.delay.seconds} SECONDS p
  ON p.order_id = o.id
 AND p.paid_at BETWEEN o.placed_at AND o.placed_at + INTERVAL ${join.seconds} SECONDS;

CREATE OR REFRESH STREAMING TABLE priced AS
SELECT o.id, p.name, o.quantity * p.cents AS cents
FROM STREAM topics.orders o JOIN topics.products p ON p.id = o.product;

-- HAVING makes keys come and go, so the topic gets tombstones too.
CREATE OR REFRESH MATERIALIZED VIEW totals AS
SELECT customer, count(*) AS orders, sum(quantity) AS quantity, max(id) AS last_id
FROM passed GROUP BY customer HAVING count(*) % 7 <> 0;

CREATE OR REFRESH STREAMING TABLE accounts;

CREATE FLOW mirror AS AUTO CDC INTO accounts
FROM STREAM(topics.changes)
KEYS (id)
APPLY AS DELETE WHEN op = 'delete'
SEQUENCE BY version
COLUMNS * EXCEPT (op)
STORED AS SCD TYPE 1;
