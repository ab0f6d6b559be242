// execa asks for Node 22. Of that version it uses this one method, once, as it loads.
Set.prototype.union ??= function (other) {
  return new Set([...this, ...other]);
};

export const { execa } = await import('execa');
