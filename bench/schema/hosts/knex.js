const createKnex = require("knex");

async function main(url, directory) {
  const knex = createKnex(
    url.startsWith("sqlite:")
      ? { client: "better-sqlite3", connection: { filename: url.slice("sqlite:".length) }, useNullAsDefault: true }
      : { client: "pg", connection: url },
  );
  await knex.migrate.latest({ directory });
  await knex.destroy();
}

void main(...process.argv.slice(2));
