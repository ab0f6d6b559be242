// realign.js FILE: pads the sections of a Windows program so that each starts on a page of the file.
// Wine can then map them. Otherwise it reads all 80 MB of node.exe at every start, which is most of a test's time.
const fs = require('node:fs');

const PAGE = 4096;
const SECTION_HEADER_BYTES = 40;
const DYNAMIC_BASE = 0x40;

const file = process.argv[2];
const image = fs.readFileSync(file);
const header = image.readUInt32LE(0x3c) + 4;
const optional = header + 20;
const sections = optional + image.readUInt16LE(header + 16);
const padded = (bytes) => Buffer.concat([bytes], Math.ceil(bytes.length / PAGE) * PAGE);

const parts = [padded(image.subarray(0, image.readUInt32LE(optional + 60)))];
const [headers] = parts;
let offset = headers.length;
for (let index = 0; index < image.readUInt16LE(header + 2); index++) {
  const entry = sections + index * SECTION_HEADER_BYTES;
  const start = image.readUInt32LE(entry + 20);
  const data = padded(image.subarray(start, start + image.readUInt32LE(entry + 16)));
  headers.writeUInt32LE(data.length, entry + 16);
  headers.writeUInt32LE(data.length > 0 ? offset : 0, entry + 20);
  parts.push(data);
  offset += data.length;
}
headers.writeUInt32LE(PAGE, optional + 36);
// At its preferred address it needs no relocation, which would copy the pages after all.
headers.writeUInt16LE(image.readUInt16LE(optional + 70) & ~DYNAMIC_BASE, optional + 70);
// The signature lay after the last section.
headers.fill(0, optional + 144, optional + 152);

// A new file, since this one may be a hard link into a package cache.
fs.rmSync(file);
fs.writeFileSync(file, Buffer.concat(parts), { mode: 0o755 });
