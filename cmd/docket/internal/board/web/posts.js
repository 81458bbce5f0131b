// Comments and messages, which the server has already split into lines and spans.

import { avatar, clock, follow, h, sync } from "./dom.js";
import { drawLines } from "./lines.js";

// conversation returns a function that draws posts in box. A post's thread follows it, indented.
export function conversation(box, reply, ifEmpty) {
  const settle = follow(box);
  return (subject, posts) => {
    const rows = posts.flatMap(({ replies, ...post }) => [post, ...replies.map((r) => ({ ...r, thread: { id: post.id, author: post.author } }))]);
    sync(box, rows.length ? rows : [null], (post) => (post ? drawPost(post, reply) : h("p.empty", null, ifEmpty)));
    settle(subject);
  };
}

function drawPost(post, reply) {
  const answer = () => reply(post.thread ?? post);
  return h("article.post", { "data-author": post.author, "data-state": post.run?.state, "data-threaded": Boolean(post.thread) },
    avatar(post.author),
    h("header", null,
      h("strong", null, post.author),
      h("time", { datetime: post.at }, clock(post.at), post.edited && " · edited"),
      h("button.quiet", { type: "button", "data-key": `reply:${post.id}`, "aria-label": `Reply to ${post.author}`, onclick: answer }, "Reply")),
    h("div.body", null,
      post.quote ? h("p.line", { "data-kind": "quote" }, post.quote) : null,
      drawLines(post.lines)));
}
