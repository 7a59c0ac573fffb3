// Runs costly work soon after it is asked for, and one run at a time.

import { setTimeout as sleep } from "node:timers/promises";

/** Calls during a run cause one more. It rests as long as the last run took, so a busy disk cannot keep it running. */
export function paced(delayMs: number, work: () => Promise<void>): () => void {
  let isWaiting = false;
  let tookMs = 0;
  let runs = Promise.resolve();
  return () => {
    if (isWaiting) return;
    isWaiting = true;
    const run = async () => {
      await sleep(Math.max(delayMs, tookMs));
      isWaiting = false;
      const start = performance.now();
      await work();
      tookMs = Math.min(performance.now() - start, 10_000);
    };
    runs = runs.then(run).catch(console.error);
  };
}
