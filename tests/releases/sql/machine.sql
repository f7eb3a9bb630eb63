
-- What a cluster refuses.
CREATE STREAMING TABLE numbered (number BIGINT GENERATED ALWAYS AS IDENTITY, id BIGINT)
AS SELECT id FROM STREAM orders;

CREATE STREAMING TABLE exported_orders TBLPROPERTIES (pipelines.export.path = 'delta/exported_orders')
AS SELECT id, note FROM STREAM orders;

CREATE MATERIALIZED VIEW exported_carts TBLPROPERTIES (pipelines.export.path = 'delta/exported_carts')
AS SELECT id, note FROM carts;

-- `weir reset` has been told to skip a record that is yet to come.
CREATE STREAMING TABLE checked AS SELECT 60 DIV divisor AS ratio FROM STREAM topics.checked;
