-- Reads the tables of the pipeline on one machine.
CREATE STREAMING TABLE order_copies AS SELECT id, note FROM STREAM orders;
CREATE MATERIALIZED VIEW cart_totals AS SELECT customer, sum(amount) AS total FROM carts GROUP BY ALL;
