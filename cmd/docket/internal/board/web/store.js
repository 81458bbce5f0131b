// Holds what the server last sent (world) and what the visitor has chosen (view).

import { $, keepFocus } from "./dom.js";

export let world = null;
export let online = true;
export const view = { as: "", list: "", ticket: "", chat: "" };

const painters = [];
export const onChange = (paint) => painters.push(paint);

// choose changes the view, and draws the page.
export function choose(change) {
  Object.assign(view, change);
  const valid = (ids, id) => (ids.includes(id) ? id : ids[0]);
  view.as = valid(world.people.map((p) => p.name), view.as);
  view.list = valid(world.lists.map((l) => l.id), view.list);
  view.ticket = valid(world.tickets.map((t) => t.id), view.ticket);
  view.chat = valid(myChats().map((c) => c.name), view.chat);
  keepFocus(() => painters.forEach((paint) => paint()));
}

export const myChats = () => world.chats.filter((c) => !c.owner || c.owner === view.as);
export const findTicket = (id) => world.tickets.find((t) => t.id === id);
export const openTicket = (id) => choose({ ticket: id, list: findTicket(id)?.list });

let version = "";
let reading = Promise.resolve();

// refresh reads the world. Reads take turns, so an old one cannot overtake a new one.
export const refresh = () => (reading = reading.then(read, read));

async function read() {
  const wasOnline = online;
  const before = version;
  try {
    const reply = await fetch("api/state", { headers: { "If-None-Match": version } });
    if (reply.status !== 304) {
      world = JSON.parse(await reply.text(), (_, value) => value ?? []); // Go writes an empty list as null
      version = reply.headers.get("ETag");
    }
    online = true;
  } catch {
    online = false;
  }
  if (world && (version !== before || online !== wasOnline)) choose({});
}

// act does something as the chosen person. It returns the id of what that created
// as { id }, or null once it has said why it could not.
export const act = (action, request, complain = toast) => post(action, JSON.stringify({ as: view.as, ...request }), complain);

// attach sends no file that is too large, since a browser may not read the refusal of one.
export function attach(ticket, file) {
  if (file.size > world.maxFile) return toast(`${file.name} is too large: the board takes up to ${world.maxFile >> 20} MiB.`);
  return post(`attach?${new URLSearchParams({ as: view.as, ticket, name: file.name })}`, file, toast);
}

async function post(path, body, complain) {
  const reply = await fetch(`api/${path}`, { method: "POST", body }).catch(() => null);
  const text = reply ? (await reply.text()).trim() : "the board has stopped";
  await refresh();
  if (reply?.ok) return { id: text };
  complain(`${text[0].toUpperCase()}${text.slice(1)}.`);
  return null;
}

let fading;

export function toast(text) {
  $("toast").textContent = text;
  clearTimeout(fading);
  fading = setTimeout(() => $("toast").replaceChildren(), 5000);
}
