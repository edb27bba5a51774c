// The figures that the home page and the dashboard open with.
import { beside } from "./data.js";
import { element, note } from "./elements.js";
import { fromFacts } from "./findings.js";
import { counted } from "./wording.js";

export const BASELINES = ["nearest neighbour", "logistic regression", "embedding retrieval"];
export const FIXED_RULES = ["fixed cascade", "task-type table", "best single", "cheapest", "random"];
export const ADAPTIVE_RULES = ["look-ahead", "even share", "nearest neighbour", "contextual bandit", "imitation only"];
export const LLM_AGENTS = ["llm planner", "langgraph react"];

/** The strongest of these methods, on the rows of `where`. */
const strongest = (methods) => (facts, where) => {
  const rival = facts.best({ ...where, method: methods });
  return `Strongest baseline: ${rival.method}, ${rival}.`;
};

const CLAIMS = [
  {
    page: "planner",
    where: { study: "shipped", subset: "plain", metric: "exact" },
    says: "of plainly worded requests get the right plan",
    against: strongest(BASELINES),
    kind: "Model-labelled",
    caveat: () => "The shipped planner and its ten tools. One family of models wrote its training and test requests.",
  },
  {
    page: "planner",
    where: { study: "shipped", subset: "hard", metric: "exact" },
    says: "of deliberately hard requests get the right plan",
    n: ({ best }, where) => best(where).n - best({ study: "shipped", subset: "condition" }).n,
    against: strongest(BASELINES),
    kind: "Model-labelled",
    caveat: () =>
      "Negation, self-correction, misspelling and the like. Those with a condition are out of scope, and not counted.",
  },
  {
    page: "planner",
    where: { study: "ultratool", metric: "accuracy" },
    says: "of UltraTool requests get the right set of tools",
    against: strongest(BASELINES),
    kind: "Public benchmark",
    caveat({ best }, where) {
      const unseen = best({ ...where, method: "orchestai", subset: "unseen sequences" });
      return `On the ${unseen.n} whose sequence of tools is not in its training data, it gets ${unseen}.`;
    },
  },
  {
    page: "planner",
    where: { study: "nestools", metric: "node_f1" },
    says: "node-F1 on NesTools, whose tools are mostly new to it",
    against: strongest(BASELINES),
    kind: "Public benchmark",
    caveat: ({ best }, where) =>
      `${best({ ...where, method: "orchestai", metric: "whole" })} of its plans there have every argument right.`,
  },
  {
    page: "router",
    where: { study: "routing", metric: "success" },
    method: "ppo",
    says: "of workflows succeed under PPO, within budget and deadline",
    unit: "question",
    repeat: "fold",
    against: strongest([...ADAPTIVE_RULES, ...FIXED_RULES]),
    kind: "Simulated",
    caveat({ best, gap }, where) {
      const lead = gap(where, "ppo", best({ ...where, method: [...ADAPTIVE_RULES, ...FIXED_RULES] }).method);
      return `From recorded calls. PPO ${lead.verdict} that baseline: ${lead}.`;
    },
  },
  {
    page: "learning",
    where: { study: "learning_loop", metric: "local" },
    method: "unsure",
    says: "of UltraTool requests are planned locally, after learning from a teacher",
    against: ({ best }, where) => `Asking the teacher at random: ${best({ ...where, method: "random" })}.`,
    kind: "Simulated",
    caveat({ best }, where) {
      const precision = best({ ...where, method: "unsure", metric: "precision" });
      return `The right plans stand in for the teacher. ${precision} of the local plans have the right tools.`;
    },
  },
  {
    page: "learning",
    where: { study: "prompt_tuning", dataset: "reviews", metric: "score" },
    method: "tuned prompt",
    says: "of reviews get the right sentiment from a small model's tuned prompt",
    unit: "case",
    against({ best }, where) {
      const start = best({ ...where, method: "starting prompt" });
      return `The starting prompt: ${start}${start.mean < 0.5 ? ", which is worse than a coin toss" : ""}.`;
    },
    kind: "Small model",
    caveat({ gap }, where) {
      const lift = gap({ ...where, dataset: "xquad" }, "tuned prompt", "starting prompt");
      return `On questions, the tuned prompt ${lift.verdict} the starting one: ${lift}.`;
    },
  },
  {
    page: "frameworks",
    where: { study: "head_to_head", metric: "requests_right" },
    says: "of requests to a real database end right, with no LLM",
    n: ({ best }, where) => best(where).n * best(where).seeds,
    against: strongest(LLM_AGENTS),
    kind: "Weak opponent",
    caveat: () =>
      "Model-labelled. The baseline's LLM has 360M weights: this shows cost and mechanics, not how a frontier model " +
      "would do. To repeat it with a hosted one:",
    command: "make study STUDY=data/studies/head_to_head_hosted.yaml",
  },
];

/** A tile for each claim, from the leaderboard alone, so that it shows before DuckDB has loaded. */
export async function headlines() {
  const tile = async (claim) => {
    const title = element("a", { className: "says", href: beside(`../dashboard.html#${claim.page}`) }, claim.says);
    const [figure, ...rest] = [await fromFacts((facts) => headline(facts, claim))].flat();
    return element("div", {}, ...(rest.length ? [figure, title, ...rest] : [title, figure]));
  };
  return element("div", { className: "headlines" }, ...(await Promise.all(CLAIMS.map(tile))));
}

function headline(facts, { where, method = "orchestai", unit = "request", repeat = "seed", n, against, kind, caveat, command }) {
  const ours = facts.best({ ...where, method });
  const count = n?.(facts, { ...where, method }) ?? ours.n;
  const basis = [ours.interval, count && counted(count, unit), counted(ours.seeds, repeat)].filter(Boolean).join(", ");
  return [
    note(String(ours), "share"),
    note(`${basis}. ${against(facts, where)}`),
    element("p", { className: "note" }, element("span", { className: "kind" }, kind), ` ${caveat(facts, where)}`),
    ...(command ? [element("p", { className: "note" }, element("code", {}, command))] : []),
  ];
}
