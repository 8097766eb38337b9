import { $ } from "./dom.js";

let key = ""; // kept in memory only

export async function call(path, body) {
  const headers = { "Content-Type": "application/json", ...(key && { Authorization: `Bearer ${key}` }) };
  const options = body ? { method: "POST", headers, body: JSON.stringify(body) } : { headers };
  const response = await fetch(path, options).catch(() => {
    throw new Error("The server can't be reached.");
  });
  if (response.status === 401) {
    key = await askForKey(key ? "That key is not right." : "");
    return call(path, body);
  }
  const answer = await response.json().catch(() => ({}));
  if (!response.ok) throw new Error(answer.error?.message ?? `The server answered ${response.status}.`);
  return answer;
}

function askForKey(problem) {
  $("login-problem").textContent = problem;
  $("key").value = "";
  $("login").showModal();
  return new Promise((resolve) => ($("login").onclose = () => resolve($("key").value.trim())));
}
