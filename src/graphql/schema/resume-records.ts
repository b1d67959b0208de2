import { formatPosition } from "../../model/position.js";
import type { MutationResolvers } from "../generated/types.js";

/** The mutations by which a server keeps the positions of its own clients. */
export const resumeRecordMutations = {
  async openResumeRecord(_, { input }, context) {
    const { position, renewAfterMs } = await context.broker.namedRecords.open(context, input);
    return { lastMessageId: formatPosition(position), renewAfter: renewAfterMs };
  },
  saveResumeRecords: (_, { inputs }, context) => context.broker.namedRecords.save(context, inputs),
  dropResumeRecords: (_, { inputs }, context) => context.broker.namedRecords.drop(context, inputs).then(() => true),
} satisfies MutationResolvers;
