const { FluensMigration, sql } = require("@fluens/migrations");

module.exports = class extends FluensMigration {
  up() {
    this.rebuild("wide-views")
      .onTable("posts")
      .reshape((table) => table.alterColumn("views").asInt64())
      .set({ views: sql`views + 7` });
  }
};
