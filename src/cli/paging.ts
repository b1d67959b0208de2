/** Every page of a list. Only an empty one ends it, since the broker may cut a page short. */
export async function* allPages<Item>(
  read: (after: string | undefined) => Promise<Item[]>,
  cursorOf: (item: Item) => string,
): AsyncGenerator<Item[]> {
  for (let page = await read(undefined); page.length > 0; page = await read(cursorOf(page.at(-1) as Item))) yield page;
}
