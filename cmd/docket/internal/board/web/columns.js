// The lists, their columns, and the ways to move a ticket between them.

import { $, avatar, h, sync, tabs } from "./dom.js";
import { draggable } from "./drag.js";
import { act, choose, findTicket, onChange, openTicket, toast, view, world } from "./store.js";

const currentList = () => world.lists.find((l) => l.id === view.list);

onChange(() => {
  tabs($("lists"), world.lists.map(({ id, name }) => ({ id, name })), view.list, showList);
  sync($("columns"), currentList().statuses, drawColumn);
  for (const column of $("columns").children) {
    const cards = world.tickets.filter((t) => t.list === view.list && t.status === column.dataset.status).map(summary);
    column.querySelector(".count").textContent = cards.length;
    sync(column.querySelector("ul"), cards, drawCard);
  }
  for (const card of $("columns").querySelectorAll(".card")) {
    card.setAttribute("aria-current", card.dataset.ticket === view.ticket);
  }
});

function showList(list) {
  const stays = findTicket(view.ticket)?.list === list;
  choose({ list, ticket: stays ? view.ticket : (world.tickets.find((t) => t.list === list)?.id ?? view.ticket) });
}

function drawColumn(status) {
  return h("div.column", { "data-status": status.name, "data-type": status.type },
    h("h3", null, h("span", null, status.name), h("span.count")),
    h("ul", { "aria-label": status.name }));
}

function summary({ id, title, tags, assignees, runs, home, fields }) {
  return { id, title, assignees, runs, home, labels: home ? [] : [...fields.map((f) => f.value).filter(Boolean), ...tags] };
}

function drawCard(t) {
  return h("li", null,
    h("button.card", { type: "button", "data-ticket": t.id, "data-key": `card:${t.id}`, "data-home": t.home, "aria-describedby": "board-keys" },
      h("span.title", null, t.title),
      t.home && h("span.aside", null, "Where the daemon keeps its own state"),
      h("span.labels", null, t.labels.map((label) => h("span.chip", null, label)), t.assignees.map(avatar)),
      t.runs.map((r) => h("span.chip", { "data-state": r.state, title: `run ${r.number}` }, `${r.playbook} · ${r.dryRun ? "dry run · " : ""}${r.state}`))));
}

async function move(card, column) {
  const ticket = findTicket(card.dataset.ticket);
  const status = column?.dataset.status;
  if (!status || status === ticket.status) return;
  openTicket(ticket.id);
  if (await act("drag", { ticket: ticket.id, name: status })) toast(`${view.as} moved the ticket to “${status}”.`);
}

draggable($("columns"), ".card", ".column", move);

$("columns").addEventListener("click", ({ target }) => {
  const card = target.closest(".card");
  if (card) openTicket(card.dataset.ticket);
});

$("columns").addEventListener("keydown", (event) => {
  const card = event.target.closest(".card");
  if (!card || !event.key.startsWith("Arrow") || event.altKey || event.metaKey || event.ctrlKey) return;
  event.preventDefault();
  const next = (element) => (["ArrowLeft", "ArrowUp"].includes(event.key) ? element.previousElementSibling : element.nextElementSibling);
  const sideways = ["ArrowLeft", "ArrowRight"].includes(event.key);
  let place = next(card.closest(sideways ? ".column" : "li"));
  if (sideways && event.shiftKey) {
    move(card, place);
    return;
  }
  while (place && !place.querySelector(".card")) place = next(place);
  place?.querySelector(".card").focus();
});

$("new").addEventListener("click", () => {
  $("create-title").textContent = `New ticket in ${currentList().name}`;
  $("create-problem").replaceChildren();
  $("create").showModal();
});

let creating = false;

$("create").addEventListener("submit", async (event) => {
  event.preventDefault();
  if (creating) return;
  creating = true;
  const request = { list: view.list, name: $("create-name").value, text: $("create-text").value };
  const created = await act("create", request, (why) => $("create-problem").replaceChildren(why));
  creating = false;
  if (!created) return;
  event.target.reset();
  $("create").close();
  openTicket(created.id);
  $("comment-text").focus();
});
