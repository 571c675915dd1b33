import { PNG } from 'pngjs';

/** The picture in a reply: its size, the colour at a point, and how many pixels have a colour. */
export function pictureIn({ content }) {
  if (!content[1]) throw new Error(content[0].text);
  const { width, height, data } = PNG.sync.read(Buffer.from(content[1].data, 'base64'));
  const colour = (index) => data.toString('hex', index * 4, index * 4 + 3);
  const count = (wanted) => {
    let found = 0;
    for (let index = 0; index < width * height; index++) {
      if (data.readUIntBE(index * 4, 3) === Number.parseInt(wanted, 16)) found++;
    }
    return found;
  };
  return { width, height, at: (x, y) => colour(y * width + x), count };
}
