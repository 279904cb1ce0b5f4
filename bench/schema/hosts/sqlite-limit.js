const fs = require("node:fs");
const Sqlite = require("better-sqlite3");

const [url, file] = process.argv.slice(2);
const database = new Sqlite(url.slice("sqlite:".length));
database.exec(file ? `BEGIN; ${fs.readFileSync(file, "utf8")} COMMIT` : "SELECT 1 FROM sqlite_master LIMIT 1");
database.close();
