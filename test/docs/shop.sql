-- The database that the examples of migrations assume. A test first drops what its example creates.
CREATE SCHEMA shop;
CREATE SCHEMA blog;
CREATE TABLE customers (id integer PRIMARY KEY, mail text, fax text, telex text);
CREATE TABLE clients (id integer PRIMARY KEY);
CREATE TABLE orders (
  id integer PRIMARY KEY, shop_id integer, number text, code text, note text NOT NULL DEFAULT '', fax text,
  status text DEFAULT 'new', total numeric, net numeric, tax numeric, cents bigint, paid boolean, checked boolean,
  placed_at timestamptz, shipped_at timestamptz
);
CREATE INDEX ix_orders_number ON orders (number);
CREATE TABLE lines (
  order_id integer NOT NULL CONSTRAINT fk_lines_order REFERENCES orders, position integer NOT NULL, sku text,
  price numeric, cost numeric
);
CREATE TABLE plans (id integer PRIMARY KEY, name text, limits jsonb);
CREATE TABLE events (id serial PRIMARY KEY);
CREATE TABLE posts (id integer PRIMARY KEY, author_id integer, title text, views integer, legacy text);
CREATE TABLE post_authors (post_id integer, author_id integer);
CREATE TABLE blog.posts (id integer PRIMARY KEY, title text, slug text);

INSERT INTO orders (id, number, code, total, net, tax) VALUES (1, 'A-1', 'a', 12.345, 10, 2);
INSERT INTO lines VALUES (1, 1, 'bolt', 2, 1);
INSERT INTO events DEFAULT VALUES;
INSERT INTO posts VALUES (1, 7, 'Hello', 3, 'old');
INSERT INTO blog.posts VALUES (1, 'Hello');
