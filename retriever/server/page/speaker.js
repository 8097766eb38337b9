// The panel that says who answers: a character or a persona, and filters.
import { call } from "./api.js";
import { $, element } from "./dom.js";

const MOST_CHOICES = 30; // a column with more values is not worth a menu
const NO_MENU = ["character", "template", "answers", "prompts"];
const speakers = [];

export async function loadSpeakers(onChange) {
  const index = await call("v1/index");
  const starters = await call("page/personas.json");
  const sizes = [counted(index.replies, "reply", "replies"), index.items !== null && counted(index.items, "item", "items")];
  $("size").textContent = sizes.filter(Boolean).join(", ");
  $("customer").hidden = index.items === null;

  addGroup("Characters", index.characters.map((one) => ({ ...one, character: one.name })));
  addGroup(index.characters.length ? "Personas, with anyone's lines" : "Personas", [
    ...starters,
    { name: "Your own", persona: [] },
  ]);
  for (const [column, values] of Object.entries(index.columns)) {
    if (!NO_MENU.includes(column) && values?.length && values.length <= MOST_CHOICES) addFilter(column, values);
  }
  showPersona();
  $("persona").oninput = () => (chosen().persona = $("persona").value.split("\n"));
  $("speaker").onchange = () => {
    showPersona();
    onChange();
  };
}

export const speakerName = () => chosen().name;

export function speakerFields() {
  const menus = [...$("filters").querySelectorAll("select")].filter((menu) => menu.value);
  return {
    character: chosen().character,
    stored_persona: false, // the box holds it, perhaps edited
    persona: sentences(chosen().persona),
    profile: sentences($("profile").value.split("\n")),
    where: Object.fromEntries(menus.map((menu) => [menu.name, menu.value])),
  };
}

const sentences = (lines) => lines.map((line) => line.trim()).filter(Boolean);
const counted = (count, one, many) => `${count.toLocaleString("en")} ${count === 1 ? one : many}`;
const chosen = () => speakers[$("speaker").value];

function showPersona() {
  $("persona").value = chosen().persona.join("\n");
}

function addGroup(label, members) {
  const options = members.map((member) => new Option(member.name, speakers.push(member) - 1));
  if (options.length) $("speaker").append(element("optgroup", { label }, ...options));
}

function addFilter(column, values) {
  const options = [new Option("Any", ""), ...values.map((value) => new Option(value, value))];
  const menu = element("select", { name: column, id: `filter-${$("filters").childElementCount}` }, ...options);
  $("filters").append(element("label", { htmlFor: menu.id }, column), menu);
}
