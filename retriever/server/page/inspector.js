// The panel that shows a turn's best replies and its timing.
import { $, element } from "./dom.js";

const STAGES = {
  queue: "Queue",
  encode: "Encode",
  search: "Search",
  recommend: "Recommend",
  rerank: "Re-rank",
  explain: "Explain",
};
const SOURCES = { persona: "From the persona, not the bank", fallback: "The fallback line" };
const MOST_TAGS = 3;
const LONGEST_TAG = 24;

// `onChoose` is given only for the latest turn, whose reply can still be swapped.
export function inspect(turn, onChoose) {
  $("timing").hidden = !turn;
  $("why-hint").textContent = !turn
    ? "Send a message to see the runners-up, their scores and the persona sentences they drew on."
    : onChoose
      ? "Choose one to have it said instead."
      : "For an earlier turn.";
  const best = turn?.replies[0].score;
  $("candidates").replaceChildren(...(turn?.replies ?? []).map((reply) => card(reply, turn, best, onChoose)));
  if (turn) showTiming(turn);
}

export function itemsOf(reply) {
  return reply.items.map((item) =>
    element(
      "span",
      { className: "item", dir: "auto" },
      element("strong", {}, item.title),
      element("small", {}, ` ${item.id}`),
      item.because && !reply.text.includes(item.because) && element("span", {}, `Because ${item.because}`),
    ),
  );
}

function card(reply, turn, best, onChoose) {
  const bar = element("span");
  bar.style.width = `${100 * Math.max(0, 1 - (best - reply.score) / Math.max(Math.abs(best), 1))}%`;
  const tags = Object.entries(reply.metadata)
    .filter(([column, value]) => value && `${value}`.length <= LONGEST_TAG && !/prompt|^answers$/.test(column))
    .slice(0, MOST_TAGS)
    .map(([column, value]) => element("span", { className: "tag", title: column }, `${value}`));
  const button = element(
    "button",
    { type: "button", disabled: !onChoose, ariaPressed: reply === turn.said, onclick: () => onChoose(reply) },
    element("span", { className: "text", dir: "auto" }, reply.text),
    ...itemsOf(reply),
    reply.source in SOURCES
      ? element("span", { className: "source" }, SOURCES[reply.source])
      : reply.drew_on && element("span", { className: "source" }, "Drew on ", element("q", {}, reply.drew_on)),
    element(
      "span",
      { className: "facts" },
      element("span", { className: "bar" }, bar),
      element("span", { className: "score", title: "Score" }, reply.score.toFixed(1)),
      element("span", { className: "confidence", title: "Confidence" }, `${Math.round(100 * reply.confidence)}%`),
      ...tags,
    ),
  );
  return element("li", {}, button);
}

function showTiming({ milliseconds, roundTrip }) {
  const stages = Object.entries(STAGES)
    .filter(([stage]) => stage in milliseconds)
    .map(([stage, label]) => [stage, label, milliseconds[stage]]);
  const inServer = stages.reduce((sum, [, , time]) => sum + time, 0);
  $("total").textContent = `${inServer.toFixed(1)} ms`;
  $("stages").replaceChildren(
    ...stages.map(([stage, , time]) => {
      const share = element("span", { className: stage });
      share.style.flexGrow = time / inServer;
      return share;
    }),
  );
  stages.push(["trip", "Round trip", roundTrip]);
  $("legend").replaceChildren(
    ...stages.map(([stage, label, time]) =>
      element("div", { className: stage }, element("dt", {}, label), element("dd", {}, `${time.toFixed(1)} ms`)),
    ),
  );
}
