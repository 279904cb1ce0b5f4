/** Loads only the provider that the URL names, as a host would. */
module.exports = (url) =>
  url.startsWith("sqlite:")
    ? require("@fluens/migrations-sqlite").sqlite(url.slice("sqlite:".length))
    : require("@fluens/migrations-postgres").postgres(url);
