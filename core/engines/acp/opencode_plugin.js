// OpenCode adds its user's AGENTS.md and `instructions` after an agent's prompt, and has no setting against that.
export const OnlyOurInstructions = async (_, { agent, end }) => ({
  // The agent is off until now, so an OpenCode that does not load this file sends nothing.
  config: async (config) => {
    config.agent[agent].disable = false;
  },
  // What comes before the prompt stays, since a login's plug-in may need it there.
  "experimental.chat.system.transform": async (_, { system }) => {
    const last = system.findIndex((part) => part.includes(end));
    if (last >= 0) system.splice(last, Infinity, system[last].split(end)[0]);
  },
});
