/** What an element may hold. A string is always text. */
type Child = Node | string | number | false | null | undefined | Child[];

/** Attributes, and listeners under names such as `onclick`. A string alone is the class. */
type Props = string | Record<string, string | number | boolean | null | undefined | (() => unknown)>;

/** Arguments of a request or an address. Null and undefined are left out. */
type Arguments = Record<string, string | number | boolean | string[] | null | undefined>;

/** Actions by key, such as `j`, `Escape` or `g m`. */
type Keys = Record<string, (() => unknown) | undefined>;

type IconName = keyof typeof import("../static/parts/icons.js").PATHS;

/** A part of the page that fetches what it shows. It lasts until the view or the project changes. */
interface View {
  element: HTMLElement;
  /** Called at first, and when the address's arguments change. */
  show(): Promise<void>;
  /** Called when the store may have changed. */
  refresh(): Promise<void>;
  keys?: Keys;
}
