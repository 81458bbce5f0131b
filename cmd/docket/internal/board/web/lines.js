// Text that the server has already split into lines and spans.

import { h } from "./dom.js";
import { findTicket, openTicket, world } from "./store.js";

export function drawLines(lines) {
  const counts = []; // of numbered items, by indent
  return lines.map(({ kind, indent = 0, spans }) => {
    const line = h("p.line", { "data-kind": kind }, spans.flatMap(drawSpan));
    if (kind === "numbered") line.dataset.number = counts[indent] = (counts[indent] ?? 0) + 1;
    counts.length = kind === "numbered" ? indent + 1 : indent;
    if (indent) line.style.marginLeft = `${indent * 1.2 + (kind === "item" || kind === "numbered" ? 1.4 : 0)}em`;
    return line;
  });
}

const address = /(https?:\/\/[^\s<>"”]*[^\s<>"”.,;:!?)])/;

function drawSpan({ text, styles = [], link }) {
  const style = ["span", ...styles].join(".");
  if (link) return linkTo(link, h(style, null, text));
  return text.split(address).map((piece, i) => (i % 2 ? linkTo(piece, h(style, null, piece)) : h(style, null, piece)));
}

// linkTo keeps the simulator's tickets and files on the board, and makes no link of
// what is neither a page nor a mail address.
function linkTo(target, label) {
  const ticket = /^https:\/\/app\.clickup\.com\/t\/(\w+)/.exec(target)?.[1];
  if (findTicket(ticket)) {
    const onclick = (event) => {
      event.preventDefault();
      openTicket(ticket);
    };
    return h("a", { href: "#comments", onclick }, label);
  }
  const file = /^http:\/\/127\.0\.0\.1:\d+\/files\/([^/]+)\//.exec(target)?.[1];
  const owner = file && world.tickets.find((t) => t.files.some((f) => f.id === file));
  if (owner) return h("a", { href: fileAddress(owner.id, file), target: "_blank" }, label);
  if (!/^(https?:\/\/|mailto:)/i.test(target) || /^https:\/\/teams\.microsoft\.com\//.test(target)) return label;
  return h("a", { href: target, title: target, target: "_blank", rel: "noreferrer" }, label);
}

export const fileAddress = (ticket, id) => `api/files/${ticket}/${encodeURIComponent(id)}`;
