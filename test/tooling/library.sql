CREATE TABLE authors (
  id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT,
  name VARCHAR(80) COLLATE NOCASE NOT NULL UNIQUE,
  born INTEGER CHECK (born > 1000),
  best_book_id INTEGER REFERENCES books (id) ON DELETE SET NULL,
  "it's `${a}` */
b" TEXT DEFAULT 'a\b''s `${c}`'
);
CREATE TABLE books (
  id INTEGER NOT NULL,
  author_id INTEGER NOT NULL REFERENCES authors (id),
  title TEXT NOT NULL,
  lent BOOLEAN NOT NULL DEFAULT 0,
  added datetime DEFAULT CURRENT_TIMESTAMP,
  quoted datetime DEFAULT 'CURRENT_TIMESTAMP',
  price DECIMAL(8,2) DEFAULT (1.5 * 2),
  shout TEXT GENERATED ALWAYS AS (upper(title)) VIRTUAL,
  PRIMARY KEY (id),
  UNIQUE (author_id, title)
);
CREATE INDEX by_title ON books (lower(title) DESC, id) WHERE lent = 0;
CREATE INDEX by_name ON authors (name COLLATE RTRIM);
CREATE TABLE settings (name TEXT PRIMARY KEY, value ANY) STRICT, WITHOUT ROWID;
CREATE TABLE loans (book_id INTEGER REFERENCES books DEFERRABLE INITIALLY DEFERRED, who TEXT UNIQUE ON CONFLICT REPLACE);
CREATE INDEX loans_by_book ON loans (book_id);
CREATE TABLE odd (anything, kind TEXT DEFAULT plain);
CREATE VIRTUAL TABLE search USING fts5(title);
CREATE VIEW z_lent AS SELECT id, title FROM books WHERE lent;
CREATE VIEW first_lent AS SELECT * FROM z_lent LIMIT 1;
CREATE VIEW named (number) AS SELECT id FROM first_lent;
CREATE TRIGGER books AFTER INSERT ON books BEGIN INSERT INTO search (title) VALUES (new.title); END;
CREATE TRIGGER returned INSTEAD OF DELETE ON z_lent BEGIN UPDATE books SET lent = 0 WHERE id = old.id; END;
