const { createMigrator } = require("@fluens/migrations");
const providerFor = require("../../provider.js");

async function main(url, dir, verify) {
  const migrator = createMigrator({ provider: providerFor(url), migrations: dir });
  await migrator.up();
  if (verify) await migrator.verify();
  await migrator.close();
}

void main(...process.argv.slice(2));
