const { createMigrator } = require("@fluens/migrations");
const providerFor = require("../../provider.js");

async function main(url, dir) {
  const migrator = createMigrator({ provider: providerFor(url), migrations: dir });
  await migrator.up();
  await migrator.background.work({ untilDone: true });
  await migrator.close();
}

void main(...process.argv.slice(2));
