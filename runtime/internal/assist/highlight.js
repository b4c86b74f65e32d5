// @ts-check
// A JupyterLab extension. A notebook has one language, here Go, whose colours suit the comments, strings and numbers of
// a model too. This adds the keywords of the modelling language, in the cells that are written in it.
// It is a module federation container written out in full, so that it needs no bundler.
(() => {
  /** @type {string[]} */
  const keywords = [/* keywords */];
  const modelCell = /^(?:\s|\/\/.*\n|\/\*[^]*?\*\/|%time\b)*(?:model\s+[\p{L}\p{N}_]+\s*\{|(?:solve|infer)\s+[\p{L}_"`])/u;
  const tokens = /\/\/.*|\/\*[^]*?\*\/|"(?:\\.|[^"\\\n])*"|`[^`]*`|[\p{L}\p{N}_]+/gu;

  /** @type {Record<string, Record<string, {get(): Promise<() => any>}>>} JupyterLab's modules, by name and version */
  let shared = {};

  /** @type {(name: string) => Promise<any>} */
  const load = async (name) => (await Object.values(shared[name])[0].get())();

  /** @returns {Promise<object>} */
  async function plugin() {
    const [lab, { Decoration, EditorView }, { Prec }] = await Promise.all(
      ["@jupyterlab/codemirror", "@codemirror/view", "@codemirror/state"].map(load));
    const mark = Decoration.mark({
      class: "quench-keyword",
      attributes: { style: "color: var(--jp-mirror-editor-keyword-color); font-weight: bold" },
    });

    /** @type {(text: string) => object} */
    const marks = (text) => Decoration.set((modelCell.test(text) ? [...text.matchAll(tokens)] : [])
      .filter((token) => keywords.includes(token[0]))
      .map((token) => mark.range(token.index, token.index + token[0].length)));

    /** @type {(options: {model: {mimeType: string}}) => object} */
    const factory = ({ model }) => lab.EditorExtensionRegistry.createImmutableExtension(Prec.highest(
      EditorView.decorations.of((/** @type {{state: {doc: object}}} */ view) =>
        marks(model.mimeType.includes("x-go") ? view.state.doc.toString() : ""))));

    return {
      id: "quench:keywords",
      autoStart: true,
      requires: [lab.IEditorExtensionRegistry],
      /** @type {(app: object, registry: {addExtension(extension: object): void}) => void} */
      activate: (_, registry) => registry.addExtension({ name: "quench:keywords", factory }),
    };
  }

  const page = /** @type {{_JUPYTERLAB?: Record<string, object>}} */ (window);
  (page._JUPYTERLAB ??= {}).quench = {
    /** @param {typeof shared} modules */
    init(modules) { shared = modules; },
    /** @returns {Promise<() => object>} */
    async get() {
      const extension = { __esModule: true, default: await plugin() };
      return () => extension;
    },
  };
})();
