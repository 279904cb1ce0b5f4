const { FluensMigration } = require("@fluens/migrations");

module.exports = class extends FluensMigration {
  up() {
    this.ensureFinished("wide-views");
  }
};
