// Prints the screen that xterm.js shows for the bytes on standard input.
const { Terminal } = require("@xterm/headless");
const { Unicode11Addon } = require("@xterm/addon-unicode11");

const [cols, rows, widths] = process.argv.slice(2);
const terminal = new Terminal({ cols: +cols, rows: +rows, allowProposedApi: true });
terminal.loadAddon(new Unicode11Addon());
if (widths === "wide") {
  // As a terminal that is set to draw ambiguous characters in two cells, and to join nothing.
  const wcwidth = (code) => (code < 0x80 ? 1 : 2);
  const charProperties = (code) => wcwidth(code) << 1;
  terminal.unicode.register({ version: widths, wcwidth, charProperties });
}
terminal.unicode.activeVersion = widths;
terminal.write(require("fs").readFileSync(0), () => {
  const screen = terminal.buffer.active;
  for (let y = 0; y < terminal.rows; y++) {
    console.log(screen.getLine(screen.baseY + y).translateToString(true));
  }
});
