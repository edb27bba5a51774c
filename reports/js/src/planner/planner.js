// The general planner, on ONNX Runtime Web. It follows orchestai/planning/general/planner.py, and a test holds it to that.
import { Validator } from "@cfworker/json-schema";
import { range, ranked } from "./arrays.js";
import { confidenceOf, Doubts, thresholdOf } from "./confidence.js";
import { decode } from "./decode.js";
import { Context, Tree } from "./sequence.js";
import { shortlist } from "./shortlist.js";
import { catalogue, choices, outline } from "./tools.js";
import { Words } from "./words.js";

const GRAPHS = { read: "read.web.onnx", choose: "choose.onnx", fill: "fill.onnx" };
export const FILES = ["planner.json", "tokenizer.json", ...Object.values(GRAPHS), "weights.safetensors"];
const [TOGETHER, MOST_OPENED, WORTH_OPENING, WRITE_CAUTION] = [10, 5, -4, 3];

/** From the runtime, and the bytes of each of `FILES`, a function from definitions, a request and `now` to a plan. */
export async function plannerOf(ort, files) {
  const json = (name) => JSON.parse(new TextDecoder().decode(files[name]));
  const [{ settings, calibration }, words, sessions] = [json("planner.json"), new Words(json("tokenizer.json"), files["weights.safetensors"]), {}];
  const externalData = [{ path: "weights.safetensors", data: files["weights.safetensors"] }];
  for (const [stage, name] of Object.entries(GRAPHS)) sessions[stage] = await ort.InferenceSession.create(files[name], { externalData });

  function run(stage, inputs) {
    const feeds = sessions[stage].inputNames.map((name) => [name, new ort.Tensor(inputs[name].type, inputs[name].data, inputs[name].dims)]);
    return sessions[stage].run(Object.fromEntries(feeds));
  }

  /** The tools that are worth reading whole, judged by their names and descriptions. */
  async function likeliest(outlines, context) {
    const [passes, found] = [Math.ceil(outlines.length / TOGETHER), []];
    for (const pass of range(0, passes)) {
      const tree = new Tree(context, outlines.filter((_, i) => i % passes === pass), words, false);
      const { needed } = await run("read", tree.inputs());
      found.push(...tree.tools.map((i) => ({ tool: tree.items[i], logit: needed.data[i] })));
    }
    const best = ranked(found.map(({ logit }) => logit)).filter((i, place) => !place || found[i].logit > WORTH_OPENING);
    return best.slice(0, MOST_OPENED).map((i) => found[i].tool);
  }

  return async function plan(definitions, request, now) {
    const tools = catalogue(definitions);
    let guess;
    try {
      const context = new Context(request, now, words);
      const outlines = shortlist([...tools.values()], context, words).map(outline);
      guess = await decode(run, new Tree(context, tools.size > 2 ? await likeliest(outlines, context) : outlines, words, true), settings.max_steps);
    } catch (error) {
      if (error instanceof RangeError) return { steps: [], origins: [], confidence: 0, reason: error.message };
      throw error;
    }
    const [doubts, writes] = [new Doubts(guess), guess.steps.some(({ tool }) => tools.get(tool).writes)];
    const threshold = thresholdOf(calibration, 1 - (1 - settings.precision) / (writes ? WRITE_CAUTION : 1));
    let reason = obstacle(doubts, tools, writes) ?? lacks(guess, tools);
    const confidence = reason ? 0 : confidenceOf(calibration, doubts.signs());
    if (!reason && confidence < threshold) reason = `its confidence is below the threshold`;
    return { ...(doubts.verdict[1] > 0.5 ? { steps: [], origins: [] } : { steps: guess.steps, origins: guess.origins }), confidence, threshold, reason };
  };
}

/** What rules a guess out, however sure the network is of it. */
function obstacle(doubts, tools, writes) {
  const { guess, verdict } = doubts;
  if (doubts.isForeign()) return "the request does not seem to be in English";
  if (verdict[1] > 0.5) return "the request does not seem to ask for any of these tools";
  if (verdict[0] < 0.5) return "the request seems to hold a condition, or a part that is beyond these tools";
  if (!guess.finished) return `the request seems to need more than the limit of ${guess.steps.length} steps`;
  const [left] = writes && !guess.uncopyable.length ? [...doubts.unused(), ...doubts.parts(), ...doubts.excluded()] : [];
  if (left) return `the plan may write, and does not account for “${left}”`;
  for (const { tool, args } of guess.steps) {
    if (tools.get(tool).others) return `${tool} takes arguments that its schema does not name`;
    for (const [name, value] of Object.entries(args).filter(([, value]) => ![value].flat().some((each) => each?.$step))) {
      const schema = JSON.parse(JSON.stringify(tools.get(tool).takes.properties[name], (key, part) => (key === "format" && typeof part === "string" ? undefined : part)));
      if (!new Validator(schema, "2020-12").validate(value).valid) return `its best guess at ${name} does not fit the schema of ${tool}`;
    }
  }
}

function lacks({ missing, uncopyable }, tools) {
  const among = (tool, name) => choices(tools.get(tool).takes.properties[name]).slice(0, 12).join(", ");
  const absent = missing.map(([{ tool }, name]) => `${name} for ${tool} is missing${among(tool, name) && `: it is one of ${among(tool, name)}`}`);
  return [...absent, ...uncopyable.map(([{ tool }, name]) => `${name} for ${tool} cannot be copied from the request`)].join("; ") || undefined;
}
