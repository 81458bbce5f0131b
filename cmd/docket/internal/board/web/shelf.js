// The playbooks, and what to try with each.

import { chatBox } from "./chat.js";
import { $, byKey, h, sync } from "./dom.js";
import { choose, onChange, openTicket, view, world } from "./store.js";
import { commentBox } from "./ticket.js";

const unfolded = new Map(); // by file

onChange(() => {
  sync($("notices"), world.notices, (notice) => h("p.fault", null, notice));
  const books = world.playbooks.map((book, i) => ({ ...book, first: i === 0 }));
  sync($("shelf"), books.length ? books : [null], (book) =>
    book ? drawBook(book) : h("p.empty", null, "This folder has no playbook yet. Save one there, and it appears here."));
});

function drawBook(book) {
  const broken = book.faults.length > 0;
  const ontoggle = (event) => broken || unfolded.set(book.file, event.target.open);
  return h("details.book", { open: broken || (unfolded.get(book.file) ?? book.first), "data-playbook": book.name, ontoggle },
    h("summary", { "data-key": `book:${book.file}` },
      h("strong", null, book.name), " ",
      broken ? h("span.chip", { "data-state": "failed" }, "does not load") : h("span.aside", null, book.version),
      h("span.blurb", null, book.description)),
    book.faults.map((fault) => h("p.fault", null, fault)),
    book.inUse ? h("p.kept", null, `${book.inUse} stays in use.`) : null,
    h("ol.hints", null, book.hints.map((hint) => h("li", null, drawHint(hint)))),
    book.source ? h("button.quiet", { type: "button", onclick: () => showSource(book) }, "Read the playbook") : null);
}

function drawHint(hint) {
  const parts = [h("span", null, hint.text), hint.type ? h("span.typing", null, h("code", null, hint.type), hint.as && ` as\u00a0${hint.as}`) : null];
  if (!hint.type && !hint.ticket && !hint.chat && !hint.kill) return h("div.hint", null, parts);
  return h("button.hint", { type: "button", onclick: () => prepare(hint) }, parts);
}

// prepare sets the page up for a hint, and leaves the last key to the visitor.
function prepare(hint) {
  const ticket = world.tickets.find((t) => t.title === hint.ticket);
  if (ticket) openTicket(ticket.id);
  choose({ as: hint.as ?? view.as, chat: hint.chat ?? view.chat });
  if (hint.kill) $("restart").focus({ focusVisible: true });
  else if (hint.type) (hint.chat ? chatBox : commentBox).offer(hint.type);
  else if (hint.chat) $("messages").focus();
  else byKey(`card:${view.ticket}`)?.focus({ focusVisible: true });
}

function showSource(book) {
  $("source-title").textContent = book.file;
  $("source-text").textContent = book.source;
  $("source").showModal();
  $("source-text").scrollTo(0, 0);
}
