import type { Session } from "@fluens/migrations/provider";

export type Query = Session["query"];
