// Talks to the server.

export const unreachable = "The server does not answer. Start it again, and reload the page.";

// ask is fetch, but it throws the server's message for a request that is refused.
export async function ask(path, options) {
  const reply = await fetch(path, options);
  if (!reply.ok) throw new Error(await reply.text());
  return reply;
}

export const messageOf = (error) => (error instanceof TypeError ? unreachable : error.message);

// eventsOf yields each line of a run's answer as it comes.
export async function* eventsOf(reply) {
  const reader = reply.body.pipeThrough(new TextDecoderStream()).getReader();
  for (let rest = "", part; !(part = await reader.read()).done;) {
    const lines = (rest + part.value).split("\n");
    rest = lines.pop();
    for (const line of lines) yield JSON.parse(line);
  }
}
