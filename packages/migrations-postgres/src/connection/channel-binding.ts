import { Client, type ClientConfig } from "pg";

const REFUSAL = "the server did not authenticate with channel binding, which channel_binding=require asks for";

/** pg binds the login to the TLS channel where the server offers that. This client hangs up where it does not. */
export class BoundClient extends Client {
  constructor(config?: string | ClientConfig) {
    super(config);
    Object.assign(this, { enableChannelBinding: true });
    const { connection } = this;
    let proved = false;
    // These listeners come before pg's, so no password is sent.
    const hangUp = (): void => {
      connection.stream.destroy();
      connection.emit("error", new Error(REFUSAL));
    };
    connection.on("authenticationCleartextPassword", hangUp);
    connection.on("authenticationMD5Password", hangUp);
    connection.on("authenticationSASL", ({ mechanisms }: { mechanisms: string[] }) => {
      if (!mechanisms.includes("SCRAM-SHA-256-PLUS")) hangUp();
    });
    // pg fails the connection if the proof in this message is wrong.
    connection.on("authenticationSASLFinal", () => (proved = true));
    connection.once("readyForQuery", () => {
      if (!proved) hangUp();
    });
  }
}
