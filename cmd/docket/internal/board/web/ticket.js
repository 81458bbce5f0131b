// The open ticket: what it says, what can be changed on it, and its comments.

import { chatBox } from "./chat.js";
import { composer } from "./composer.js";
import { $, h, setText, sync } from "./dom.js";
import { drawLines, fileAddress } from "./lines.js";
import { conversation } from "./posts.js";
import { act, attach, findTicket, onChange, openTicket, view, world } from "./store.js";

export const commentBox = composer($("comment"), (text, parent) => act("comment", { ticket: view.ticket, text, parent }));
const showComments = conversation($("comments"), commentBox.reply, "No comments yet.");

$("share").addEventListener("click", () => chatBox.append(`https://app.clickup.com/t/${view.ticket}`));

onChange(() => {
  const t = findTicket(view.ticket);
  $("comment").inert = $("share").hidden = !t;
  setText($("ticket-title"), t?.title ?? "No ticket");
  sync($("about"), t ? facts(t) : [], ({ kind, ...fact }) => draw[kind](fact));
  showComments(view.ticket, t?.comments ?? []);
  commentBox.show(view.ticket, `Comment as ${view.as}`);
});

function facts({ id: ticket, description, status, list, fields, tags, assignees, files }) {
  const statuses = world.lists.find((l) => l.id === list).statuses.map((s) => [s.name, s.name]);
  return [
    description.length > 0 && { kind: "description", description },
    { kind: "status", ticket, status, statuses },
    world.lists.length > 1 && { kind: "list", ticket, list, lists: world.lists.map((l) => [l.id, l.name]) },
    ...fields.map((field) => ({ kind: "field", ticket, ...field })),
    { kind: "tags", ticket, tags },
    { kind: "assignees", ticket, assignees, others: world.people.map((p) => p.name).filter((name) => !assignees.includes(name)) },
    { kind: "files", ticket, files },
  ].filter(Boolean);
}

const draw = {
  description: ({ description }) => h("div.description", { tabindex: 0 }, drawLines(description)),

  status: ({ ticket, status, statuses }) => menu("status", "Status", status, statuses, (name) => act("drag", { ticket, name })),

  list: ({ ticket, list, lists }) => menu("list", "List", list, lists, (to) => act("move", { ticket, list: to }).then(() => openTicket(ticket))),

  field({ ticket, name, value, options }) {
    const set = (text) => act("field", { ticket, name, text });
    if (options.length) return menu(`field:${name}`, name, value, [["", "none"], ...options.map((o) => [o, o])], set);
    return labelled(name, h("input", { value, "data-key": `field:${name}`, onchange: ({ target }) => set(target.value) }));
  },

  tags({ ticket, tags }) {
    const onkeydown = ({ key, target }) => key === "Enter" && target.value.trim() && act("tag", { ticket, name: target.value });
    const remove = (name) => act("untag", { ticket, name }).then(() => $("about").querySelector(".tags input").focus());
    return h("div.fact.tags", null, h("span", null, "Tags"),
      h("div", null,
        tags.map((name) => h("button.chip", { type: "button", "aria-label": `Remove the tag ${name}`, onclick: () => remove(name) }, name, " ×")),
        h("input", { placeholder: "Add", "aria-label": "Add a tag", "data-key": "tag", onkeydown })));
  },

  assignees({ ticket, assignees, others }) {
    const choices = [["", assignees.join(", ") || "nobody"], ...others.map((name) => [name, `Add ${name}`])];
    return menu("assign", "Assignees", "", choices, (name) => act("assign", { ticket, name }));
  },

  files({ ticket, files }) {
    async function onchange({ target }) {
      for (const file of [...target.files]) await attach(ticket, file);
      target.value = ""; // so that the same file can be chosen again
    }
    const picker = h("input", { type: "file", multiple: true, hidden: true, onchange });
    return h("div.fact.files", null, h("span", null, "Files"),
      h("div", null,
        files.map((f) => h("a.chip", { href: fileAddress(ticket, f.id), target: "_blank" }, f.name)),
        picker, h("button.quiet", { type: "button", "data-key": "attach", onclick: () => picker.click() }, "Attach a file")));
  },
};

const labelled = (name, control) => h("label.fact", null, h("span", null, name), control);

function menu(key, name, current, choices, set) {
  return labelled(name, h("select", { "data-key": key, onchange: ({ target }) => set(target.value) },
    choices.map(([value, text]) => h("option", { value, selected: value === current }, text))));
}
