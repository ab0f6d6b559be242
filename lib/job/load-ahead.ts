// For fronts that live as long as their host, whose package's folder may be removed or upgraded meanwhile. They load
// the code of every mechanism along with their own, and take hold of the binaries in their constructors.
export { loadBackends } from '../backends/select';
export { loadBinariesAhead } from '../native/load';
