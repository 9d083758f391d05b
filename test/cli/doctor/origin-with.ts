import { forThisTest, startOrigin } from "../../support/edge.ts";
import { ableModel } from "./able-model.ts";

export const NEEDS_FLAGS = '"auto" tool choice requires --enable-auto-tool-choice and --tool-call-parser to be set';

export const refusal = (status, message) => ({ status, body: { error: { message } } });

/** A healthy origin, but for the asks to which `defect` gives a play. It is reached by name, not by a bare IP. */
export async function originWith(defect = () => undefined, options = {}) {
  const origin = await forThisTest(startOrigin(options));
  origin.play((ask) => defect(ask) || ableModel(ask));
  return Object.assign(origin, { named: origin.url.replace("127.0.0.1", "localhost") });
}
