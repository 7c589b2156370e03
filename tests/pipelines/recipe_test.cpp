#include "io/base64.hpp"
#include "pipelines/station/recipe_folder.hpp"
#include "tests/support/boards.hpp"
#include "tests/support/property.hpp"
#include "tests/support/support.hpp"

namespace twinbench::testing {
namespace {

station::Recipe recipe_named(const std::string& name) {
  return {name,
          {.cameras = {{{{2, 3, 20, 10}}, 0.05, {1, 2}}}, .tolerance_mm = 0.5},
          {any_board(1, {32, 24})}};
}

RC_GTEST_PROP(Recipes, AnyNameStaysInTheFolderAndComesBack, ()) {
  const auto pieces = *rc::gen::container<std::vector<std::string>>(
      any_in(1, 12),
      rc::gen::element<std::string>("..", "/", "%2F", "%", "<b>", "é", "\\", "a b", ".recipe"));
  const std::string name = std::accumulate(pieces.begin(), pieces.end(), std::string());
  const Scratch folder;
  const station::RecipeFolder recipes(folder / "recipes", "");
  recipes.save(recipe_named(name));
  RC_ASSERT(recipes.names() == std::vector{name});
  RC_ASSERT(folder.names() == std::vector<std::string>{"recipes"});
  RC_ASSERT(to_json(recipes.load(name)).dump() == to_json(recipe_named(name)).dump());
}

RC_GTEST_PROP(Base64, DecodesWhatItEncodes, (const std::vector<std::uint8_t>& bytes)) {
  RC_ASSERT(io::from_base64(io::to_base64(bytes)) == std::string(bytes.begin(), bytes.end()));
}

TEST(Recipes, RefusesWhatIsNoName) {
  const Scratch folder;
  const station::RecipeFolder recipes(folder.path(), "");
  for (const std::string& name :
       {std::string(), std::string("  "), std::string("a\0b", 3), std::string(300, 'a')}) {
    EXPECT_THAT([&] { recipes.save(recipe_named(name)); }, refuses("name"));
  }
  EXPECT_TRUE(folder.names().empty());
}

TEST(Recipes, OpensVersion1AndNamesALaterOne) {
  io::Json stored = io::read_json(project_root() / "tests/fixtures/version-1.recipe", 1 << 20);
  const station::Recipe recipe = station::recipe_from(stored, "it");
  EXPECT_EQ(to_json(recipe.settings), stored.at("settings"));
  EXPECT_EQ(recipe.references.at(0).size(), cv::Size(96, 64));
  stored["version"] = 2;
  EXPECT_THAT([&] { station::recipe_from(stored, "it"); }, refuses("version 2"));
}

}  // namespace
}  // namespace twinbench::testing
