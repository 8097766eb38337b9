// The conversation. It lives in the page: the server keeps none.
import { call } from "./api.js";
import { $, element } from "./dom.js";
import { inspect, itemsOf } from "./inspector.js";
import { loadSpeakers, speakerFields, speakerName } from "./speaker.js";

const SHOWN = 5;
const MOST_TURNS_SENT = 999;
let turns = [];
let isWaiting = false;

async function send(message) {
  const conversation = turns;
  const history = [...turns.flatMap((turn) => [turn.message, turn.said.text]), message].slice(-MOST_TURNS_SENT);
  const request = { ...speakerFields(), history, k: SHOWN, explain: true };
  const started = performance.now();
  let answer = await call("v1/retrieve", request);
  if (!answer.replies.length) answer = await call("v1/retrieve", { ...request, allow_repeats: true });
  if (!answer.replies.length) throw new Error("No reply passes these filters and fits the persona.");
  if (conversation !== turns) return; // it was started again meanwhile

  const turn = { ...answer, message, said: answer.replies[0], roundTrip: performance.now() - started };
  turn.text = element("span", { className: "text", dir: "auto" }, turn.said.text);
  turn.items = element("span", {}, ...itemsOf(turn.said));
  const name = element("span", { className: "name" }, speakerName());
  const bubble = element("button", { type: "button", className: "theirs", onclick: () => show(turn) }, name, turn.text);
  bubble.append(turn.items);
  turns.push(turn);
  $("log").append(element("p", { className: "yours", dir: "auto" }, message), bubble);
  $("log").scrollTop = $("log").scrollHeight;
  show(turn);
}

function show(turn) {
  const swap = (reply) => {
    turn.said = reply;
    turn.text.textContent = reply.text;
    turn.items.replaceChildren(...itemsOf(reply));
    show(turn);
    $("candidates").querySelector("[aria-pressed=true]").focus();
  };
  inspect(turn, turn === turns.at(-1) ? swap : null);
}

function restart() {
  turns = [];
  $("log").replaceChildren();
  $("problem").textContent = "";
  inspect(null);
}

async function submit() {
  const message = $("message").value.trim();
  if (!message || isWaiting) return;
  isWaiting = true;
  $("message").value = $("problem").textContent = "";
  try {
    await loaded;
    await send(message);
  } catch (error) {
    $("problem").textContent = error.message;
    $("message").value ||= message;
  } finally {
    isWaiting = false;
  }
}

$("composer").onsubmit = (event) => {
  event.preventDefault();
  submit();
};
$("restart").onclick = () => {
  restart();
  $("message").focus();
};

const isWide = matchMedia("(min-width: 761px)").matches;
$("editor").open = isWide;
restart();
const loaded = loadSpeakers(restart);
loaded.then(
  () => isWide && $("message").focus(),
  (error) => ($("problem").textContent = error.message),
);
