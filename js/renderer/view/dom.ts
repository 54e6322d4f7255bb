/** Styles go through the CSSOM, which needs no stylesheet and which no Content-Security-Policy forbids. */
export function appendElement<Tag extends keyof HTMLElementTagNameMap>(
  parent: HTMLElement,
  tag: Tag,
  className: string,
  style: string,
): HTMLElementTagNameMap[Tag] {
  const element = parent.ownerDocument.createElement(tag);
  element.className = className;
  element.style.cssText = style;
  return parent.appendChild(element);
}

export const hasArea = (element: HTMLElement): boolean => element.clientWidth > 0 && element.clientHeight > 0;

/** True also while the window is in the background, and inside a shadow root. */
export const holdsFocus = (element: HTMLElement): boolean =>
  element.contains((element.getRootNode() as Document | ShadowRoot).activeElement ?? null);
