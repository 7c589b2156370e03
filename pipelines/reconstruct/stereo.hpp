#pragma once

#include <opencv2/core.hpp>

#include "pipelines/reconstruct/views.hpp"

namespace twinbench::pipelines {

/// The depth of each pixel of `view` by semi-global matching against `other`, and 0 where it is not
/// known. Empty if the two cannot be rectified, as when one looks towards the other. The pictures
/// are grey.
cv::Mat1f stereo_depth(const View& view, const cv::Mat& picture, const View& other,
                       const cv::Mat& other_picture);

}  // namespace twinbench::pipelines
