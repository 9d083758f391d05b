/** What `work` gives or, once it has taken `ms`, what `late` gives or throws. The work itself is not stopped. */
export async function withinTime<Result>(work: Promise<Result>, ms: number, late: () => Result): Promise<Result> {
  let timer: ReturnType<typeof setTimeout> | undefined;
  const timeout = new Promise((resolve) => {
    timer = setTimeout(resolve, ms, undefined);
  });
  try {
    return await Promise.race([work, timeout.then(late)]);
  } finally {
    if (timer !== undefined) clearTimeout(timer);
  }
}
