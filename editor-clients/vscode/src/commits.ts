/** Noticing that HEAD has moved, through the built-in Git extension. */

import { Disposable, type Event, extensions } from "vscode";

interface GitExtension {
  enabled: boolean;
  onDidChangeEnablement: Event<boolean>;
  getAPI(version: 1): { repositories: Repository[]; onDidOpenRepository: Event<Repository> };
}

interface Repository {
  state: { HEAD?: { commit?: string }; onDidChange: Event<void> };
}

/** Compares HEAD, because the API's `onDidCommit` misses commits made in a terminal. */
export async function watchHeads(moved: () => void): Promise<Disposable> {
  const listeners: Disposable[] = [];
  const git = await extensions.getExtension<GitExtension>("vscode.git")?.activate();

  function watch({ state }: Repository): void {
    let head = state.HEAD?.commit;
    listeners.push(
      state.onDidChange(() => {
        if (head === state.HEAD?.commit) return;
        head = state.HEAD?.commit;
        moved();
      }),
    );
  }

  function watchAll(): void {
    if (!git?.enabled) return;
    const api = git.getAPI(1);
    api.repositories.forEach(watch);
    listeners.push(api.onDidOpenRepository(watch));
  }

  watchAll();
  git?.onDidChangeEnablement(watchAll, undefined, listeners);
  return new Disposable(() => void Disposable.from(...listeners).dispose());
}
