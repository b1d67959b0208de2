import type { Facts, Violation } from "../facts.js";
import { afterFirstFault, checkNeeds } from "./needs.js";

const rule = "revoked tokens refused";
const NEVER = Number.POSITIVE_INFINITY;

/** From a second after its revocation, a token gets nothing done and is sent nothing new. Before, it has its grants. */
export function* checkRevocations(facts: Facts): Generator<Violation> {
  const revokingAt = new Map(facts.all("revoking").map(({ token, line }) => [token, line]));
  const revokedAt = new Map(facts.all("revoked").map(({ token, line }) => [token, line]));
  const answers = new Map(facts.all("guest answered").map((answer) => [answer.tag, answer]));
  const logs = facts.all("trial log").filter(({ of }) => of === "revocations");
  const stored = new Set(logs.flatMap(({ log }) => log.map(({ tag }) => tag)));
  const requests = facts.all("guest asked").map((request) => ({
    ...request,
    answer: answers.get(request.tag),
    isRevoked: request.line > (revokedAt.get(request.token) ?? NEVER),
  }));

  for (const { token, tag, line, isGranted, isRevoked, answer } of requests) {
    const wasDone = answer?.outcome === "accepted" || stored.has(tag);
    const what = `${tag} of ${token}, at line ${line},`;
    if (wasDone && isRevoked) yield { rule, text: `${what} was carried out after its revocation.` };
    if (wasDone && !isGranted) yield { rule: "grants kept", text: `${what} was carried out with no grant.` };
    if (answer === undefined || answer.line > (revokingAt.get(token) ?? NEVER)) continue;
    if (!["accepted", "unanswered"].includes(answer.outcome) && (isGranted || answer.outcome !== "FORBIDDEN"))
      yield { rule: "grants kept", text: `${what} was refused with ${answer.outcome}.` };
  }

  const askedAt = new Map(requests.map(({ tag, line }) => [tag, line]));
  for (const { token, tag, line } of facts.all("guest received")) {
    if ((askedAt.get(tag) ?? 0) > (revokedAt.get(token) ?? NEVER))
      yield { rule, text: `${token} was sent ${tag} at line ${line}, which was published after its revocation.` };
  }

  const answered = afterFirstFault(facts, requests).filter(({ answer }) => answer && answer.outcome !== "unanswered");
  yield* checkNeeds(facts, "revocations", {
    "answers to revoked tokens": answered.filter(({ isRevoked }) => isRevoked).length,
    "answers to requests with no grant": answered.filter(({ isGranted }) => !isGranted).length,
    "publishes by guests": stored.size,
  });
}
