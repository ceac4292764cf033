import { stripVTControlCharacters } from 'node:util';
import stringWidth from 'string-width';
import { printable } from '../printable';

export { printable };

export interface TerminalOptions {
  readonly color: boolean;
  readonly columns: number;
}

const STYLE_CODES = { bold: 1, dim: 2, red: 31, green: 32, yellow: 33, magenta: 35, cyan: 36 };

export type Style = keyof typeof STYLE_CODES;

export function paint(text: string, style: Style, color: boolean): string {
  return color && text !== '' ? `\x1b[${STYLE_CODES[style]}m${text}\x1b[0m` : text;
}

/** Cuts text to `width` terminal cells. Text that is cut loses its color. */
export function truncate(text: string, width: number): string {
  if (stringWidth(text) <= width) return text;
  let kept = '';
  for (const character of stripVTControlCharacters(text)) {
    if (stringWidth(kept + character) >= width) break;
    kept += character;
  }
  return `${kept}…`;
}

/** As `truncate`, but it keeps the last third: kernels of one family differ at the end. */
export function elide(text: string, width: number): string {
  if (stringWidth(text) <= width) return text;
  let end = '';
  for (const character of Array.from(stripVTControlCharacters(text)).reverse()) {
    if (stringWidth(character + end) > width / 3) break;
    end = character + end;
  }
  return truncate(text, width - stringWidth(end)) + end;
}

/** Breaks text at spaces. A word longer than `width` gets a line of its own. */
export function wrap(text: string, width: number): string[] {
  const lines: string[] = [];
  for (const word of text.split(' ')) {
    const last = lines.at(-1);
    if (last === undefined || stringWidth(`${last} ${word}`) > width) lines.push(word);
    else lines[lines.length - 1] = `${last} ${word}`;
  }
  return lines;
}

/** Cuts a path's first folders until it fits `width` cells, or only its last name is left. */
export function shortenPath(path: string, width: number): string {
  const names = path.split('/');
  let shortened = path;
  for (let i = 1; i < names.length && stringWidth(shortened) > width; i++) {
    shortened = `…/${names.slice(i).join('/')}`;
  }
  return shortened;
}

/** A heading, whose `detail` is users' text, and under it a body drawn for the width that is left. */
export function section(
  title: string,
  detail: string,
  { color, columns }: TerminalOptions,
  bodyOf: (inner: TerminalOptions) => string[],
): string[] {
  const indent = '  ';
  const rest = truncate(printable(detail), columns - title.length - indent.length);
  const body = bodyOf({ color, columns: columns - indent.length });
  return [
    paint(title, 'bold', color) + indent + rest,
    ...body.map((line) => (line === '' ? line : indent + line)),
  ];
}

/** Paragraphs, wrapped and indented behind one label. */
export function notice(
  label: string,
  texts: string[],
  { color, columns }: TerminalOptions,
): string[] {
  return texts
    .flatMap((text) => wrap(printable(text), columns - label.length - 1))
    .map(
      (line, i) => `${i === 0 ? paint(label, 'yellow', color) : ' '.repeat(label.length)} ${line}`,
    );
}
