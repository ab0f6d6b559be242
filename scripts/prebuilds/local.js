// Fills prebuilds/ for this machine with prebuildify and the system's own compiler: npm run prebuildify
const fs = require('node:fs');
const path = require('node:path');
const prebuildify = require('prebuildify');

const ROOT = path.join(__dirname, '..', '..');
const KEEPER = process.platform === 'win32' ? 'job-keeper.exe' : 'job-keeper';
const folder = path.join(ROOT, 'prebuilds', `${process.platform}-${process.arch}`);

// An addon left by the cross-build would be preferred to the new one.
fs.rmSync(folder, { recursive: true, force: true });
prebuildify({ cwd: ROOT, out: ROOT, napi: true, strip: true, targets: [process.version] }, (error) => {
  if (error) throw error;
  // prebuildify builds every target, but takes only the addon.
  fs.renameSync(path.join(ROOT, 'build', 'Release', KEEPER), path.join(folder, KEEPER));
  console.log(`${path.relative(ROOT, folder)}: ${fs.readdirSync(folder).join(', ')}`);
});
