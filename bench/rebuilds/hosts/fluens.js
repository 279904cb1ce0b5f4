const path = require("node:path");
const { createMigrator } = require("@fluens/migrations");
const providerFor = require("../../provider.js");

async function main(url, to) {
  const migrator = createMigrator({ provider: providerFor(url), migrations: path.join(__dirname, "../migrations") });
  await migrator.up({ to: Number(to) });
  await migrator.close();
}

void main(...process.argv.slice(2));
